export * from '../calls/destination.ts';
