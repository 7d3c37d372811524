import type { Inhibition } from '../../functions/contract/api/inhibition.js';

export type InhibitionProps = Readonly<Omit<Inhibition, 'id'>>;
