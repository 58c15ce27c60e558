import { defineConfig } from 'vitest/config';

// Folders whose tests need more than Node, each run by a command of its own.
const external = ['interop', 'real-proxies', 'real-clients', 'real-gateways', 'browser'];
const shared = { testTimeout: 120_000, hookTimeout: 120_000 };

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          ...shared,
          name: 'core',
          include: ['test/**/*.test.{js,ts}'],
          exclude: external.map((name) => `test/${name}/**`),
        },
      },
      ...external.map((name) => ({ test: { ...shared, name, include: [`test/${name}/**/*.test.{js,ts}`] } })),
    ],
  },
});
