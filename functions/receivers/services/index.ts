export { discord } from './discord.js';
export { generic } from './generic.js';
export { incidentio } from './incidentio.js';
export { pagerduty } from './pagerduty.js';
export { slack } from './slack.js';
export { teams } from './teams.js';
