import * as main from 'alertpost';
import * as inProcess from 'alertpost/in-process';
import * as local from 'alertpost/local';
import deliver from './deliver.cjs';

await deliver(main, inProcess, local);
