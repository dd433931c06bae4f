// anywidget's entry point.
import { render } from "./view.js";

export default { render };
