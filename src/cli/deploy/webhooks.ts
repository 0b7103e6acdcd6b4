import type { Notification } from '../../../schemas/notifications.ts';
import type { Delivery } from '../../../schemas/webhooks.ts';
import type { ProjectFlags } from '../flags.ts';
import { connect } from '../project/home.ts';
import { answer, formatTable } from '../terminal.ts';

const STATES = { waiting: 'waiting', done: 'delivered', abandoned: 'abandoned' };

export async function webhooksCommand(flags: ProjectFlags & { limit: number }): Promise<void> {
  const traffic = await (await connect(flags)).call('listWebhooks', { query: { limit: flags.limit } });
  const { deliveries, notifications } = traffic;
  const parts = [
    deliveries.length > 0 ? deliveryTable(deliveries) : 'No delivery has arrived.',
    ...(notifications.length > 0 ? [notificationTable(notifications)] : []),
  ];
  answer(flags, traffic, parts.join('\n\n'));
}

function deliveryTable(deliveries: Delivery[]): string {
  return formatTable({
    columns: ['delivery', 'arrived', 'source', 'event', 'release', 'fate', ''],
    rows: deliveries.map(({ number, at, source, event, release = '', fate, message }) => {
      return [String(number), at, source, event, release, fate, message];
    }),
  });
}

function notificationTable(notifications: Notification[]): string {
  return formatTable({
    columns: ['notification', 'of', 'channel', 'fate', ''],
    rows: notifications.map(({ notice, channel, state, failures, fault }) => {
      const detail = fault ? `try ${failures}: ${fault}` : notice.data.message.slice(0, 100);
      return [notice.type, notice.timestamp, channel, STATES[state], detail];
    }),
  });
}
