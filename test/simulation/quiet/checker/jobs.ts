import { SEVERITIES } from '../../checker/listed.js';

export const isWorse = (one, other) => SEVERITIES.indexOf(one.severity) < SEVERITIES.indexOf(other.severity);
export const firingsOf = ({ jobs }) => jobs.filter(({ state }) => state === 'ALERT');
/** The firings of a job's incident. */
export const incidentOf = ({ alert, opener }) => firingsOf(alert).filter((job) => job.opener === opener);
export const resolveOf = ({ alert, opener }) =>
  alert.jobs.find((job) => job.opener === opener && job.state === 'OK');
/** The jobs that a request names as firing. */
export const firingIn = ({ named }) => named.flatMap(({ job, isFiring }) => (isFiring ? job : []));
export const isLeftOut = ({ gaps }) => gaps.length > 0 && !gaps.at(-1).next;
/** Whether a request may have had no room to name all its members. Only a crowd makes so long a list. */
export const mayBeCut = ({ named }) => named.length >= 30;
export const isPing = ({ form }) => form !== 'edit';
