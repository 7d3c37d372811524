import { awsVariables } from '../../../infra/local/clients.js';
import { startEmulators } from '../../../infra/local/emulators.js';
import { serve } from './serve.js';

const { messagingEndpoint, dynamodbEndpoint } = await startEmulators();
serve({ variables: () => awsVariables(messagingEndpoint, dynamodbEndpoint) });
