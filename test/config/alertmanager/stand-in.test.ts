import { expect } from 'vitest';
import { DestinationItems } from '../../../functions/store/destination/destinations.js';
import { Table } from '../../../functions/store/dynamo/table.js';
import { parseConfig } from '../../../infra/config/config.js';
import { story } from '../../simulation/story.js';
import { hook, imported } from './imported.js';

story(
  "what could not be imported is failing, and its alerts reach the root's receiver",
  {},
  async (stack) => {
    const { config, world, admin, pass, send, accepted } = stack;
    const receivers = [hook('root'), { name: 'ops', wechat_configs: [{}] }];
    const file = imported({ route: { receiver: 'root' }, receivers }).config;
    const items = new DestinationItems(new Table(config.dynamodb, config.destinationsTable));
    for (const record of parseConfig(file, 'new.yaml').destinations)
      await items.put(record, await items.get(record.definition.id));
    world.readSecret = async (id) =>
      id === 'alerts/root/url' ? 'https://root.test/' : Promise.reject(new Error('no such secret'));
    await pass(5);
    await send('page').then(() => pass(70));
    expect((await admin.health('ops')).status).toBe('failing');
    expect(accepted('root')).toHaveLength(1);
  },
);
