// Each panel registers its own tabs, keys and actions.
import "./value.js";
import "./table.js";
import "./findings.js";
import "./listing.js";
import "./report.js";
import "./why.js";
import "./whatif.js";
import "./formulas.js";
import "./auditing.js";
import "./comparing.js";
