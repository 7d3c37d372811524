import type { DestinationRecord } from '../../functions/contract/api/destination.js';
import type { ListedInhibition } from '../../functions/contract/api/inhibition.js';
import type { Path } from '../../functions/contract/api/parse.js';
import type { DeliverySettings } from '../../functions/contract/api/settings.js';
import type { DeclaredSource } from '../../functions/contract/api/source.js';
import type { RouteTest } from './schema.js';

/** A valid configuration file, in the form that `provision` takes. */
export interface Config {
  /** Only those that it gives. */
  settings: DeliverySettings;
  destinations: DestinationRecord[];
  sources: DeclaredSource[];
  inhibitions: Omit<ListedInhibition, 'declared'>[];
  tests: RouteTest[];
  /** Such as `alertpost.yaml, line 7`. */
  where(path: Path): string;
}
