# Copy into ~/.config/fish/conf.d. It takes the place of any prompt on the right.
function fish_right_prompt
    set -l line (whichgpu awake 2>/dev/null)
    and printf '[%s]' $line
end
