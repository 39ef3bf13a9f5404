// /gpusym-tooltip.js: gpusym's explanations for other web pages. See docs/page.md.

import { LookupClient } from './lookup_client.js';
import { GpusymTooltip } from './tooltip_element.js';

export { GpusymTooltip, LookupClient };

if (!customElements.get('gpusym-tooltip')) customElements.define('gpusym-tooltip', GpusymTooltip);
