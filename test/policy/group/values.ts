export const member = (id, message = {}) => ({
  eventId: id,
  alertId: 'PodDown',
  message: { title: id, body: '', state: 'ALERT', severity: 'warning', startTime: 0, endTime: 0, ...message },
});

export const CHAT = { options: {}, canEdit: false, isReadByPeople: true, exists: true };
export const BOT = { ...CHAT, canEdit: true };
export const WEBHOOK = { ...CHAT, isReadByPeople: false };
