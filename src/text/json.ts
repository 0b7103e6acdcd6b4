export * from '../files/json.ts';
