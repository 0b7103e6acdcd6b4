/** The first names of a list that has `count` in all. */
export function someOf(names: string[], count: number): string {
  return names.join(', ') + (count > names.length ? ` and ${count - names.length} more` : '');
}
