// Apart from index.ts, so that the command's help can list the kinds without loading the transforms.

/** Each name is a run of valid BCP 47 private-use subtags, since it ends up in the derived segment's locale. */
export const KINDS = ['mixed', 'translit', 'look-alike', 'zero-width', 'full-width'] as const;
export type Kind = (typeof KINDS)[number];
