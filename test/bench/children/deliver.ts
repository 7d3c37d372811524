import { handler } from '../../../functions/deliver/index.js';
import { consume } from './consume.js';

// The deployed entry, so its logs and metrics are part of what is measured.
consume(handler);
