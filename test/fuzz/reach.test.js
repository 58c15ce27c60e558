// Which records and tools the fuzzer gets to.
import { expect, onTestFinished, test } from 'vitest';
import { toolOperation } from '../../src/arguments/operation.ts';
import { shop as plain, reads, refuse, text, writes } from '../arguments/shop.js';
import { runCli } from '../support/cli.js';
import { startMutant } from '../support/mutant.js';

/** The calls that the tools got. The tests are about the first few hundred, after which the server goes away. */
async function fuzzed(tools, ...flags) {
  const ran = [];
  const server = plain(tools, {}, ran);
  const { url, close } = await startMutant({
    before: (call) => (ran.length < 300 ? server.before(call) : void close()),
  });
  onTestFinished(close);
  await runCli(['fuzz', url, '--seed', '1', '--time', '120', ...flags]);
  return ran;
}
const given = (ran, tool) => ran.filter(([name]) => name === tool).map(([, values]) => values?.id);

test('every page of bare ids is followed, and every id in prose that has the same prefix', async () => {
  const fields = Array.from({ length: 70 }, (_, index) => `fld-${index}`);
  const owners = ['A (own_1f)', 'Berg (own_2e)', 'Cole (own_3d)'];
  const ran = await fuzzed({
    list_fields: reads({ 'offset?': { type: 'integer' } }, ({ offset = 0 }) => ({
      fields: fields.slice(offset, offset + 14),
    })),
    get_field: reads({ id: text }, ({ id }) => (fields.includes(id) ? 'wheat' : refuse('No such field'))),
    list_owners: reads({}, () => owners.map((owner) => `- Owner ${owner}`).join('\n')),
    get_owner: reads({ id: text }, ({ id }) => (/^own_/.test(id) ? 'known' : refuse('No such owner'))),
  });
  expect(given(ran, 'get_field')).toEqual(expect.arrayContaining(fields));
  expect(given(ran, 'get_owner')).toEqual(expect.arrayContaining(['own_1f', 'own_2e', 'own_3d']));
});

test('a write is read back at once, though other tools take turns and have many records', async () => {
  let made = 0;
  const ran = await fuzzed(
    {
      list_rooms: reads({}, () => Array.from({ length: 200 }, (_, index) => ({ id: `room-${index}` }))),
      get_room: reads({ id: text }, ({ id }) => (/^room-/.test(id) ? 'free' : refuse('No such room'))),
      book_visit: writes({ reason: text, 'urgent?': { type: 'boolean' } }, () => ({ id: `visit-${++made}` })),
      get_visit: reads({ id: text }),
    },
    '--calls',
    'all',
  );
  const at = ran.findIndex(([name, values]) => name === 'book_visit' && values?.urgent === false);
  const number = given(ran.slice(0, at + 1), 'book_visit').length;
  expect(ran[at + 1]).toEqual(['get_visit', { id: `visit-${number}` }]);
  expect(given(ran.slice(0, at), 'get_room').length).toBeLessThan(100);
});

test('a tool that takes two ids gets each from the tool that made it', async () => {
  let made = 0;
  const ran = await fuzzed(
    {
      create_project: writes({ title: text }, () => ({ projectId: `project-${++made}` })),
      add_task: writes({ projectId: text }, () => ({ added: [{ id: `task-${++made}` }] })),
      update_task: writes({ projectId: text, taskId: text }),
    },
    '--calls',
    'all',
  );
  const at = ran.findIndex(([name]) => name === 'update_task');
  expect(ran[at][1]).toEqual({ projectId: `project-${at - 1}`, taskId: `task-${at}` });
});

test.for([
  ['book_visit', 'patientId', 'create'],
  ['open_ticket', 'title', 'create'],
  ['start_task', 'task_id', 'change'],
  ['start_task', 'id', 'change'],
  ['open_task_details', 'taskId', 'change'],
  ['open_file', 'path', 'change'],
  ['book_search', 'title', 'read'],
])('%s with %s seems to %s', ([name, member, effect]) => {
  expect(toolOperation({ name, inputSchema: { properties: { [member]: text } } }, false).effect).toBe(effect);
});
