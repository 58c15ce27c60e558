// Runs before each test file, whereas the modules that a file imports run once in each worker.
import { afterAll, vi } from 'vitest';
import { cleanUp } from './cli.js';

afterAll(cleanUp);
afterAll(() => vi.unstubAllEnvs());
