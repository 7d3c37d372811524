import * as z from 'zod';
import { type ListedInhibition, storedInhibitionSchema } from '../../contract/api/inhibition.js';
import { SharedItem } from '../dynamo/shared-item.js';
import type { Table } from '../dynamo/table.js';

/** All inhibitions, by id, in one item of the health table. */
export function inhibitionsItem(table: Table): SharedItem<{ inhibitions: ListedInhibition[] }> {
  return new SharedItem(
    table,
    { pk: '""', sk: 'inhibitions' },
    { schema: z.object({ inhibitions: z.array(storedInhibitionSchema) }), empty: { inhibitions: [] } },
  );
}
