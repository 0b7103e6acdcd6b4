export { readDraft } from './config.ts';
