export * from '../files/json-array.ts';
