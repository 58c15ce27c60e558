import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { ticketDesk } from './tickets.js';

const { serverFor } = ticketDesk();
serveStdio(() => serverFor('admin'));
