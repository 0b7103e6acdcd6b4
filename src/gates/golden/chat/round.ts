export * from '../../../protocols/chat/round.ts';
