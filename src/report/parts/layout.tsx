import type { Child } from 'hono/jsx';
import type { Html } from '../view.ts';

export function Card({ title, lead, children }: { title: string; lead?: Child; children: Child }): Html {
  return (
    <section class="card">
      <h3>{title}</h3>
      {lead && <p class="lead">{lead}</p>}
      {children}
    </section>
  );
}

/** Named values. Those that are absent are left out. */
export function Facts({ facts, large }: { facts: Record<string, Child>; large?: boolean }): Html {
  const present = Object.entries(facts).filter(([, value]) => value !== undefined && value !== null);
  return (
    <dl class={large ? 'facts large' : 'facts'}>
      {present.map(([name, value]) => (
        <div>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** Lets what is wider than a phone scroll by itself, from the keyboard too. */
export function Scroller({ label, children }: { label: string; children: Child }): Html {
  return (
    // biome-ignore lint/a11y/useSemanticElements: a fieldset is for form controls, and a region would be a landmark
    <div class="scroller" role="group" aria-label={label} tabindex={0}>
      {children}
    </div>
  );
}

export function Grid({ label, columns, rows }: { label: string; columns: string[]; rows: Child[][] }): Html {
  return (
    <Scroller label={label}>
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <th scope="col">{column}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(([first, ...others]) => (
            <tr>
              <th scope="row">{first}</th>
              {others.map((cell) => (
                <td>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Scroller>
  );
}

interface FirstOfProps<Item> {
  items: Item[];
  shown: number;
  show: (items: Item[]) => Html;
}

/** The first items of a list that may be long, and the rest in a closed <details>. */
export function FirstOf<Item>({ items, shown, show }: FirstOfProps<Item>): Html {
  if (items.length <= shown + 1) return show(items);
  return (
    <>
      {show(items.slice(0, shown))}
      <details class="more">
        <summary>Show {items.length - shown} more</summary>
        {show(items.slice(shown))}
      </details>
    </>
  );
}
