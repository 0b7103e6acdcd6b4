/** "1 row", "2 rows". */
export function counted(count: number, noun: string): string {
  return `${count} ${plural(noun, count)}`;
}

export function plural(noun: string, count: number): string {
  return count === 1 ? noun : `${noun}s`;
}

/** "a, b, c and 12 more": the first offenders of a list that may be long. */
export function firstFew(items: readonly string[], separator = ', ', most = 5): string {
  const rest = items.length - most;
  return items.slice(0, most).join(separator) + (rest > 0 ? `${separator}and ${rest} more` : '');
}

export function clip(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most).toWellFormed()}…` : text;
}

export function spaced(name: string): string {
  return name.replaceAll('_', ' ');
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** The first names of a list that has `count` in all. */
export function someOf(names: string[], count: number): string {
  return names.join(', ') + (count > names.length ? ` and ${count - names.length} more` : '');
}
