import * as z from 'zod';
import { OPERATORS } from '../api/matchers.js';

const silenceSchema = z.object({
  id: z.string(),
  matchers: z.array(z.object({ name: z.string(), operator: z.enum(OPERATORS), value: z.string() })),
  from: z.number(),
  until: z.number(),
  comment: z.string(),
  createdBy: z.string(),
  createdAt: z.number(),
  updatedAt: z.number(),
});

/** A mute that a source's token has made, and that matches that source alone. */
export type Silence = z.output<typeof silenceSchema>;

export const sourceSilencesSchema = z.object({ silences: z.array(silenceSchema) });

export type SourceSilences = z.output<typeof sourceSilencesSchema>;

/** The sources that may have a silence. None of a source's lasts longer than its `until`. */
export const silencedSourcesSchema = z.object({
  sources: z.array(z.object({ id: z.string(), until: z.number() })),
});

export type SilencedSources = z.output<typeof silencedSourcesSchema>;
