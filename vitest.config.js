import { defineConfig } from 'vitest/config';

// Folders whose tests need more than Node, each run by a command of its own.
const external = {
  package: { globalSetup: 'test/package/setup.js', testTimeout: 600_000, hookTimeout: 600_000 },
  interop: {},
  'real-proxies': {},
  'real-clients': {},
  'real-gateways': {},
  browser: {},
};
const shared = { testTimeout: 300_000, hookTimeout: 300_000 };

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          ...shared,
          name: 'core',
          include: ['test/**/*.test.{js,ts}'],
          exclude: Object.keys(external).map((name) => `test/${name}/**`),
        },
      },
      ...Object.entries(external).map(([name, own]) => ({
        test: { ...shared, ...own, name, include: [`test/${name}/**/*.test.{js,ts}`] },
      })),
    ],
  },
});
