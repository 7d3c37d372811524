/** An action can remove its own button. The keyboard then goes on from the same section, and not from the top. */
export function keepFocusIn(main: HTMLElement): void {
  let last: { element: Element; section: HTMLElement | null } | undefined;
  main.addEventListener('focusin', ({ target }) => {
    const element = target as Element;
    last = { element, section: element.closest('section') };
  });
  new MutationObserver(() => {
    if (!last || last.element.isConnected || document.activeElement !== document.body) return;
    (last.section?.isConnected ? last.section : main).focus({ preventScroll: true });
  }).observe(main, { childList: true, subtree: true });
}
