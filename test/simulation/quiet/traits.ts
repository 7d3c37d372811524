import { chance } from '../clock.js';

/** What a seed may have, and how often. Each has only some, so that none hides the rest. */
const ODDS = {
  route: 0.4,
  fallback: 0.25,
  prometheus: 0.35,
  alertmanager: 0.25,
  mutes: 0.35,
  schedules: 0.35,
  inhibitions: 0.35,
  holdResolve: 0.3,
  noResolves: 0.2,
  /** Options of alert groups. Without them, the sources' alerts are grouped by default. */
  groups: 0.5,
  reminders: 0.3,
  /** Over a hundred alerts of one name. */
  crowd: 0.03,
  /** Edits of the notify options. */
  edits: 0.45,
  /** Edits of an address. */
  moves: 0.15,
  moods: 0.3,
  faults: 0.25,
  outage: 0.08,
  /** Hours pass, with alerts firing. */
  hours: 0.1,
};

export function anyTraits() {
  const has = Object.fromEntries(Object.entries(ODDS).map(([name, odds]) => [name, chance(odds)]));
  has.silences = has.prometheus && chance(0.4);
  // A cause is believed for a day. So long a time of resends would cost too much.
  has.day = has.inhibitions && !has.prometheus && chance(0.25);
  // An Alertmanager stops listing an alert, as when it is silenced there.
  has.gaps = has.alertmanager && chance(0.5);
  has.groups ||= has.crowd;
  has.moods ||= has.fallback;
  return has;
}
