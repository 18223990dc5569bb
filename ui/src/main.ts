import "./styles/theme.css";
import "./styles/base.css";
import "./styles/controls.css";

import { mount } from "svelte";

import App from "./App.svelte";
import { run } from "./state/actions";
import { followFeed } from "./state/feed";

void followFeed(run);
mount(App, { target: document.body });
