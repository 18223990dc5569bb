<script lang="ts">
  import type { Component } from "svelte";
  import type { HTMLButtonAttributes } from "svelte/elements";

  interface Props extends HTMLButtonAttributes {
    icon: Component;
    label: string;
    keys?: string;
  }

  const { icon: Icon, label, keys, ...rest }: Props = $props();
</script>

<button
  type="button"
  class="button quiet square"
  aria-label={label}
  title={keys ? `${label} (${keys})` : label}
  {...rest}
>
  <Icon />
</button>
