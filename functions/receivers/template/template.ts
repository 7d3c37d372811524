export interface Template {
  source: string;
  contentType: string;
  checkJson: boolean;
}

/** With the name of the destination's field that holds it. */
export type FieldTemplate = Template & { field: string };

export function textTemplate(source: string): Template {
  return { source, contentType: 'text/plain', checkJson: false };
}
