export * from '../calls/round.ts';
