const EXIT = {
  pass: 0,
  approved: 0,
  fail: 1,
  failed: 1,
  insufficient_data: 2,
  invalid: 3,
  expired: 3,
  revoked: 3,
  error: 4,
  pending: 4,
} as const;

export function exitWith(outcome: keyof typeof EXIT): void {
  process.exitCode = EXIT[outcome];
}
