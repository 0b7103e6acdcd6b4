// Runs before each test file. Files share a process, and with it these modules, so what one leaves is cleared here.
import { afterAll } from 'vitest';
import { removeScratch } from './cli.ts';
import { closeServers } from './servers.ts';

afterAll(removeScratch);
afterAll(closeServers);
