import { SILENT } from '../../functions/telemetry/telemetry.js';
import { localClients } from '../../infra/local/clients.js';
import { runFunctions } from '../../infra/local/functions.js';

runFunctions(process.env, localClients(process.env), SILENT);
