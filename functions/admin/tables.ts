import type { DestinationItems } from '../store/destination/destinations.js';
import type { Table } from '../store/dynamo/table.js';

/** What an operator's views read. */
export interface Tables {
  state: Table;
  health: Table;
  destinations: DestinationItems;
}
