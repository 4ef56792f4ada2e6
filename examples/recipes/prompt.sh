# shellcheck shell=bash
# Source from ~/.bashrc or ~/.zshrc. A program's name never becomes a part of the prompt's own text,
# where the shell would expand it.
if [ -n "${ZSH_VERSION-}" ]; then
    whichgpu_prompt() {
        # shellcheck disable=SC2034 # zsh shows it as %9v
        psvar[9]=$(whichgpu awake 2>/dev/null)
    }
    precmd_functions+=(whichgpu_prompt)
    PS1="%9(V.[%9v] .)$PS1"
else
    whichgpu_prompt() {
        local last=$? line
        line=$(whichgpu awake 2>/dev/null) && printf '[%s] ' "$line"
        return "$last" # for the rest of the prompt
    }
    PS1='$(whichgpu_prompt)'$PS1
fi
