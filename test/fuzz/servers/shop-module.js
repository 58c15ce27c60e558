// The shop as a module. SHOP_BUGS lists the bugs to switch on.
import * as sdk from '@modelcontextprotocol/server';
import { shop } from './shop.js';

export default sdk.createMcpHandler(shop(sdk, process.env.SHOP_BUGS?.split(',')));
