import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

// Folders whose tests take long or need more than Node, each run by a command of its own.
const separate = {
  slow: {},
  package: { globalSetup: 'test/package/setup.js', testTimeout: 600_000, hookTimeout: 600_000 },
  interop: {},
  'fuzz-score': {},
  'real-proxies': {},
  'real-clients': {},
  'real-gateways': {},
  browser: {},
};
const shared = {
  testTimeout: 300_000,
  hookTimeout: 300_000,
  // A worker imports the sources once, for all of its files. So a test must undo what it changes in the process.
  isolate: false,
  setupFiles: 'test/support/setup.js',
};
// Reading extra certificates doubles the start-up time of every Node process, and only npm needs them.
const offline = { env: { NODE_EXTRA_CA_CERTS: '' } };

// Vitest starts large files first, but these small ones run large tables and would finish long after the rest.
const isLong = ({ moduleId }) => /\/(proofs|rules|odd-servers|gate)\.test\.js$/.test(moduleId);
class LongFirst extends BaseSequencer {
  async sort(files) {
    return (await super.sort(files)).sort((a, b) => isLong(b) - isLong(a));
  }
}

export default defineConfig({
  test: {
    // More workers than cores, since tests spend much of their time waiting.
    maxWorkers: availableParallelism() + 1,
    sequence: { sequencer: LongFirst },
    projects: [
      {
        test: {
          ...shared,
          ...offline,
          name: 'core',
          include: ['test/**/*.test.{js,ts}'],
          exclude: Object.keys(separate).map((name) => `test/${name}/**`),
        },
      },
      ...Object.entries(separate).map(([name, own]) => ({
        test: {
          ...shared,
          ...(name !== 'package' && offline),
          ...own,
          name,
          include: [`test/${name}/**/*.test.{js,ts}`],
        },
      })),
    ],
  },
});
