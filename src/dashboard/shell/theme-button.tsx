import { Moon, Sun, SunMoon } from "lucide-react";
import { type ReactNode, useLayoutEffect, useState } from "react";

const STORAGE_KEY = "bide-theme";
const themes = {
  system: { Icon: SunMoon, next: "light" },
  light: { Icon: Sun, next: "dark" },
  dark: { Icon: Moon, next: "system" },
} as const;
type Theme = keyof typeof themes;

function storedTheme(): Theme {
  const stored = localStorage.getItem(STORAGE_KEY);
  return stored === "light" || stored === "dark" ? stored : "system";
}

export function applyTheme(theme = storedTheme()): void {
  document.documentElement.dataset.theme = theme;
}

export function ThemeButton(): ReactNode {
  const [theme, setTheme] = useState(storedTheme);
  useLayoutEffect(() => {
    applyTheme(theme);
    localStorage.setItem(STORAGE_KEY, theme);
  }, [theme]);
  const { Icon, next } = themes[theme];
  const label = `Theme: ${theme}. Switch to ${next}`;
  return (
    <button className="button quiet" aria-label={label} title={label} onClick={() => setTheme(next)}>
      <Icon />
    </button>
  );
}
