import { handler } from '../../../functions/intake/index.js';
import { startGateway } from '../../../infra/local/gateway.js';
import { serve } from './serve.js';

const { url } = await startGateway(handler);
serve({ url: () => url });
