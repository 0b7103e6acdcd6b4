export type { ConfigContext as Writing, GateConfig as WrittenGate } from './gate-config.ts';
