/** The label of the shortcut modifier key on this platform. */
export const MODIFIER_KEY: string = /Mac|iP/.test(navigator.platform) ? '⌘' : 'Ctrl';
