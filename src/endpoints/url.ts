export * from '../calls/url.ts';
