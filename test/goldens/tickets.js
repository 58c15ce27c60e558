import { randomBytes, randomInt, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { z } from 'zod';

export const TOKENS = { admin: 'adm-4f9c2b7e1d8a', viewer: 'vwr-77c01e5b93fd' };
export const PASSWORD = 'correct-horse-battery';
const READS = { annotations: { readOnlyHint: true } };
const say = (text) => ({ content: [{ type: 'text', text }] });
const shuffled = (items) =>
  items
    .map((item) => [Math.random(), item])
    .sort(([a], [b]) => a - b)
    .map(([, item]) => item);

/**
 * A ticket desk on the real SDK, with stored data, generated ids, timings and an unordered list.
 * `build.alter(tool, data)` may change what a tool returns. `build.without` is a tool that it lacks.
 */
export function ticketDesk(build = {}) {
  const stored = (id, title, priority) => [
    id,
    {
      id,
      title,
      priority,
      customer: '3f2b8c1e-5a47-4d09-9c3e-7b1a6e2d4f80',
      status: 'open',
      createdAt: '2025-03-01T09:00:00.000Z',
      due: '2025-04-01T12:00:00.000Z',
      comments: [],
    },
  ];
  const tickets = new Map([
    stored('tk_100a', 'Printer on fire', 90),
    stored('tk_200b', 'No coffee', 40),
    stored('tk_300c', 'Slow VPN', 10),
  ]);
  const data = (tool, value) => {
    const structuredContent = { ...structuredClone(value), took_ms: randomInt(1, 500) };
    build.alter?.(tool, structuredContent);
    return { ...say(JSON.stringify(structuredContent)), structuredContent };
  };
  const ticket = (id) => {
    if (!tickets.has(id)) throw new Error(`There is no ticket ${id}.`);
    return tickets.get(id);
  };
  const id = z.string();
  const visits = [];
  const tools = (caller) => ({
    list_tickets: [READS, () => data('list_tickets', { tickets: shuffled([...tickets.values()]) })],
    get_ticket: [{ ...READS, inputSchema: z.object({ id }) }, ({ id }) => data('get_ticket', ticket(id))],
    report: [
      READS,
      async ({ mcpReq }) => {
        const progressToken = mcpReq._meta?.progressToken;
        for (const progress of progressToken === undefined || build.silent ? [] : [1, 2])
          await mcpReq.notify({ method: 'notifications/progress', params: { progressToken, progress, total: 2 } });
        const rows = Array.from(
          { length: 200 },
          (_, row) => `Day ${row + 1}: ${row === 149 ? (build.day150 ?? 3) : 3} tickets`,
        );
        return say([...rows, `Made at ${new Date().toISOString()} by request ${randomUUID()}`].join('\n'));
      },
    ],
    open_vault: [
      { ...READS, inputSchema: z.object({ password: z.string() }) },
      ({ password }) => ({ ...say(`${password} opens ${build.coins ?? 5} coins.`), isError: password !== PASSWORD }),
    ],
    create_ticket: [
      { inputSchema: z.object({ title: z.string() }) },
      ({ title }) => {
        const [made, now] = [`tk_${randomBytes(6).toString('hex')}`, Date.now()];
        const [createdAt, due] = [now, build.due ?? now + (build.days ?? 7) * 86_400_000].map((time) =>
          new Date(time).toISOString(),
        );
        tickets.set(made, { id: made, title, priority: 50, status: 'open', createdAt, due, comments: [] });
        return say(`Created ${made}, due ${due}.`);
      },
    ],
    add_comment: [
      { inputSchema: z.object({ id, text: z.string() }) },
      ({ id, text }) => {
        const comment = { commentId: randomUUID(), text };
        ticket(id).comments.push(comment);
        return data('add_comment', comment);
      },
    ],
    book_visit: [
      {},
      () => {
        visits.push((build.visit ?? 7) + visits.length);
        return say(`Booked visit ${visits.at(-1)} for 2 hours.`);
      },
    ],
    lend_key: [
      {},
      () => {
        const until = new Date(Date.now() + (build.minutes ?? 15) * 60_000).toISOString();
        return data('lend_key', { loanId: randomUUID(), doorPin: String(randomInt(1e5, 1e6)), until });
      },
    ],
    read_clock: [
      READS,
      () => {
        const [now, end] = [0, build.hours ?? 24].map((hours) => new Date(Date.now() + hours * 3_600_000));
        return say(`It is ${now.toLocaleString('en-US', { timeZone: build.zone })}. Open until ${end.toUTCString()}`);
      },
    ],
    list_visits: [READS, () => say(visits.map((visit) => `- ${visit}: 2 hours`).join('\n'))],
    cancel_visit: [
      { inputSchema: z.object({ visit: z.number() }) },
      ({ visit }) => {
        if (!visits.includes(visit)) throw new Error(`There is no visit ${visit}.`);
        return say(`Cancelled ${visit}; refund rf_1${randomBytes(4).toString('hex')}7 in ${build.ms ?? 120} ms`);
      },
    ],
    close_ticket: [
      { inputSchema: z.object({ id }) },
      ({ id }) => {
        if (caller === 'viewer') throw new Error('Only an admin may close a ticket.');
        return data('close_ticket', Object.assign(ticket(id), { status: 'closed' }));
      },
    ],
  });
  const serverFor = (caller) => {
    const server = new McpServer({ name: 'tickets', version: '1.0.0' });
    for (const [name, [about, handler]] of Object.entries(tools(caller)))
      if (name !== build.without) server.registerTool(name, about, handler);
    return server;
  };
  return { tickets, serverFor };
}

/** Serves a fresh desk over HTTP. `calls` notes who sent each request. `build.rewrite` changes the text of a call's reply. */
export async function serveTickets(build = {}, port = 0) {
  const { tickets, serverFor } = ticketDesk(build);
  const calls = [];
  const handlers = Object.fromEntries(
    Object.keys(TOKENS).map((caller) => [caller, toNodeHandler(createMcpHandler(() => serverFor(caller)))]),
  );
  const server = createServer(async (request, response) => {
    const { authorization } = request.headers;
    const caller = Object.keys(TOKENS).find((name) => authorization === `Bearer ${TOKENS[name]}`);
    const text = Buffer.concat(await request.toArray()).toString();
    const body = /^\{.*\}$/.test(text) ? JSON.parse(text) : undefined;
    calls.push({
      caller: caller ?? (authorization ? 'stranger' : 'nobody'),
      method: body?.method,
      params: body?.params,
    });
    if (build.rewrite && body?.method === 'tools/call') {
      const write = response.write.bind(response);
      response.write = (chunk) => write(build.rewrite(Buffer.from(chunk).toString()));
    }
    if (caller || build.unlocked) handlers[caller ?? 'viewer'](request, response, body);
    else response.writeHead(401, { 'WWW-Authenticate': 'Bearer' }).end();
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const close = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}/mcp`, tickets, calls, close };
}
