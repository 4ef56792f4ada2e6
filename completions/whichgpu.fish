# fish completion for whichgpu.
# Made by `make generate`. Edit its template in tools/templates instead.

set -g __whichgpu_flags_with_value

# Prints the command and the operands typed so far.
function __whichgpu_words
    set -l previous ''
    for word in (commandline -opc)[2..]
        contains -- $previous $__whichgpu_flags_with_value
        or string match --invert -- '-*' $word
        set previous $word
    end
end

function __whichgpu_in
    set -l words (__whichgpu_words)
    contains -- "$words[1]" $argv
end

# Prints the values that a name such as GPU or TYPE stands for.
function __whichgpu_value -a name
    switch $name
        case '*|*'
            string split '|' $name
        case GPU
            # Ids come from the cache of a daemon that is already running.
            printf '%s\n' active integrated discrete external igpu dgpu egpu
            whichgpu --no-start list --format '{id}' 2>/dev/null
        case APP
            if test (count (__whichgpu_words)) -gt 1
                __whichgpu_value GPU
                return
            end
            set -l folders ~/.local/share /usr/share $XDG_DATA_HOME (string split : -- $XDG_DATA_DIRS)
            set -l files $folders/applications/*.desktop
            string replace -r '.*/(.*)\.desktop$' '$1' -- $files
        case MODE
            printf '%s\n' none headless virtual discrete hybrid integrated
        case TYPE
            printf '%s\n' switch mode added removed wake sleep driver capability runtime display power resume busy idle health cordon gap
        case TYPE,...
            set -l before (commandline -ct | string replace -r '^--[^=]*=' '' |
                string replace -r '[^,]*$' '')
            printf '%s\n' "$before"(__whichgpu_value TYPE)
        case CONDITION
            __whichgpu_value TYPE
            for condition in active=GPU awake=GPU asleep=GPU busy=GPU idle=GPU present=GPU mode=MODE
                set -l parts (string split = $condition)
                printf '%s\n' $parts[1]=(__whichgpu_value $parts[2])
            end
        case PROGRAM
            set -l words (__whichgpu_words)
            set -l line (string join ' ' -- $words[2..] (commandline -ct))
            string match -q -- '-*' "$line"; or complete --do-complete="$line"
    end
end

# __whichgpu_offer VALUE OPTION...: calls `complete` with the options, and offers that value.
function __whichgpu_offer -a value
    if contains -- $value PATH FILE DIR
        complete -c whichgpu $argv[2..] -F
    else
        complete -c whichgpu $argv[2..] -fa "(__whichgpu_value '$value')"
    end
end

function __whichgpu_command -a name operand summary
    complete -c whichgpu -n '__whichgpu_in "" help' -a $name -d $summary
    test -z "$operand"; or __whichgpu_offer $operand -n "__whichgpu_in $name"
end

function __whichgpu_flag -a command name letter value help
    set -l options -l $name -d $help
    test $command = any; or set -a options -n "__whichgpu_in $command"
    test -z "$letter"; or set -a options -s $letter
    if test -z "$value"
        complete -c whichgpu $options
    else
        set -ga __whichgpu_flags_with_value --$name
        test -z "$letter"; or set -ga __whichgpu_flags_with_value -$letter
        __whichgpu_offer $value $options -r
    end
end

complete -c whichgpu -f
__whichgpu_flag any json 'j' '' 'print JSON'
__whichgpu_flag any socket '' 'PATH' 'where the daemon listens (or $WHICHGPU_SOCKET)'
__whichgpu_flag any no-start '' '' 'do not start the daemon if none answers'
__whichgpu_flag any help 'h' '' 'print the help'
__whichgpu_flag any version 'V' '' 'print the version'
__whichgpu_command list 'GPU' 'List the GPUs and mark the active one (the default command)'
__whichgpu_flag list live '' '' 'add load, memory in use, temperature and power'
__whichgpu_flag list wake '' '' 'with --live, wake sleeping GPUs to sample them'
__whichgpu_flag list format 'f' 'TEXT' 'print chosen JSON fields, as in '\''{name} {id}'\'''
__whichgpu_command why 'GPU' 'Say why each GPU is awake, and what would let it sleep'
__whichgpu_flag why format 'f' 'TEXT' 'print chosen JSON fields, as in '\''{name} {id}'\'''
__whichgpu_command top '' 'Show a live view of every GPU, which lets them sleep'
__whichgpu_flag top interval '' 'TIME' 'the time between updates (1s)'
__whichgpu_command active '' 'Print the name of the GPU that drives the main display'
__whichgpu_flag active format 'f' 'TEXT' 'print chosen JSON fields, as in '\''{name} {id}'\'''
__whichgpu_command awake 'GPU' 'Print one short line while the discrete GPU is awake'
__whichgpu_flag awake format 'f' 'TEXT' 'print chosen JSON fields, as in '\''{name} {id}'\'''
__whichgpu_command show 'GPU' 'Show everything known about a GPU, or about all'
__whichgpu_flag show format 'f' 'TEXT' 'print chosen JSON fields, as in '\''{name} {id}'\'''
__whichgpu_command who 'GPU' 'Show the processes that hold each GPU, without waking it'
__whichgpu_flag who name '' 'TEXT' 'only processes whose name contains TEXT; exit 1 if none'
__whichgpu_flag who claims '' '' 'the claims of `whichgpu run`, then the commands that wait'
__whichgpu_command doctor '' 'Say what is wrong with GPUs and drivers, and how to cure it'
__whichgpu_command watch '' 'Print each event as it happens'
__whichgpu_flag watch type '' 'TYPE,...' 'only events of these types'
__whichgpu_flag watch gpu '' 'GPU' 'only events about that GPU'
__whichgpu_flag watch since '' 'SEQ' 'begin with the past events after this sequence number'
__whichgpu_flag watch initial '' '' 'begin with the current state'
__whichgpu_flag watch count 'n' 'N' 'exit after N events'
__whichgpu_flag watch exec '' 'CMD' 'run CMD with sh on each event'
__whichgpu_flag watch notify '' '' 'notify of a switch, a failure, or a card awake on battery'
__whichgpu_flag watch waybar '' '' 'print the current state as Waybar'\''s JSON, on each change'
__whichgpu_flag watch swiftbar '' '' 'print it as a stream of menus for SwiftBar'
__whichgpu_flag watch format 'f' 'TEXT' 'print chosen JSON fields, as in '\''{name} {id}'\'''
__whichgpu_command tray '' 'Show an icon in the desktop'\''s tray, and notifications'
__whichgpu_flag tray autostart '' '' 'only make it start at each login'
__whichgpu_flag tray no-autostart '' '' 'only undo that'
__whichgpu_command wait 'CONDITION' 'Wait for an event, or until a condition is true'
__whichgpu_flag wait timeout '' 'TIME' 'give up after this time, with exit status 1'
__whichgpu_flag wait since '' 'SEQ' 'also count past events after this sequence number'
__whichgpu_command history '' 'Print past events, or draw them as a timeline'
__whichgpu_flag history type '' 'TYPE,...' 'only events of these types'
__whichgpu_flag history gpu '' 'GPU' 'only events about that GPU'
__whichgpu_flag history since '' 'WHEN' 'event number (41), time ago (2h) or date (2026-12-25)'
__whichgpu_flag history count 'n' 'N' 'only the newest N events'
__whichgpu_flag history timeline '' '' 'draw when each GPU was awake, or on a server busy'
__whichgpu_flag history format 'f' 'TEXT' 'print chosen JSON fields, as in '\''{name} {id}'\'''
__whichgpu_command metrics '' 'Print metrics for Prometheus'
__whichgpu_flag metrics output '' 'FILE' 'replace FILE atomically, for node_exporter'
__whichgpu_flag metrics wake '' '' 'also sample GPUs that can sleep, which wakes them'
__whichgpu_command pick '' 'Print the id of the best GPU for a job'
__whichgpu_flag pick api '' 'cuda|opencl|vulkan|rocm' 'the GPU must support this API'
__whichgpu_flag pick fp64 '' '' 'the GPU must have double precision'
__whichgpu_flag pick min-memory '' 'SIZE' 'minimum total memory, such as 8G or 512M'
__whichgpu_flag pick min-free '' 'SIZE' 'minimum memory that is free and unclaimed'
__whichgpu_flag pick min-cc '' 'X.Y' 'minimum CUDA compute capability, such as 8.6'
__whichgpu_flag pick idle '' '' 'the GPU must have no job and no claim'
__whichgpu_flag pick count 'n' 'N' 'this many GPUs, on one NUMA node if possible'
__whichgpu_flag pick prefer '' 'performance|battery' 'the fastest GPU, or the one that costs least power'
__whichgpu_flag pick wait '' '' 'wait until the needs can be met'
__whichgpu_flag pick timeout '' 'TIME' 'wait for at most this long'
__whichgpu_flag pick format 'f' 'TEXT' 'print chosen JSON fields, as in '\''{name} {id}'\'''
__whichgpu_command run 'PROGRAM' 'Run a program on the best GPU, or on the one named'
__whichgpu_flag run gpu '' 'GPU' 'use this GPU, or these: A,B'
__whichgpu_flag run only '' '' 'hide the other GPUs from the program'
__whichgpu_flag run index '' '' 'numbers, not UUIDs, in CUDA_VISIBLE_DEVICES'
__whichgpu_flag run api '' 'cuda|opencl|vulkan|rocm' 'the GPU must support this API'
__whichgpu_flag run fp64 '' '' 'the GPU must have double precision'
__whichgpu_flag run min-memory '' 'SIZE' 'minimum total memory, such as 8G or 512M'
__whichgpu_flag run min-free '' 'SIZE' 'minimum memory that is free and unclaimed'
__whichgpu_flag run min-cc '' 'X.Y' 'minimum CUDA compute capability, such as 8.6'
__whichgpu_flag run idle '' '' 'the GPU must have no job and no claim'
__whichgpu_flag run count 'n' 'N' 'this many GPUs, on one NUMA node if possible'
__whichgpu_flag run prefer '' 'performance|battery' 'the fastest GPU, or the one that costs least power'
__whichgpu_flag run wait '' '' 'wait until the needs can be met'
__whichgpu_flag run timeout '' 'TIME' 'wait for at most this long'
__whichgpu_flag run fallback '' '' 'if no GPU fits or no daemon answers, run CMD unchanged'
__whichgpu_command pin 'APP' 'Make a program'\''s launcher always start it on one GPU'
__whichgpu_flag pin remove '' '' 'undo the pin of APP'
__whichgpu_command env '' 'Print the variables that make a program use a GPU'
__whichgpu_flag env gpu '' 'GPU' 'use this GPU, or these: A,B'
__whichgpu_flag env only '' '' 'hide the other GPUs from the program'
__whichgpu_flag env index '' '' 'numbers, not UUIDs, in CUDA_VISIBLE_DEVICES'
__whichgpu_flag env api '' 'cuda|opencl|vulkan|rocm' 'the GPU must support this API'
__whichgpu_flag env fp64 '' '' 'the GPU must have double precision'
__whichgpu_flag env min-memory '' 'SIZE' 'minimum total memory, such as 8G or 512M'
__whichgpu_flag env min-free '' 'SIZE' 'minimum memory that is free and unclaimed'
__whichgpu_flag env min-cc '' 'X.Y' 'minimum CUDA compute capability, such as 8.6'
__whichgpu_flag env idle '' '' 'the GPU must have no job and no claim'
__whichgpu_flag env count 'n' 'N' 'this many GPUs, on one NUMA node if possible'
__whichgpu_flag env prefer '' 'performance|battery' 'the fastest GPU, or the one that costs least power'
__whichgpu_flag env wait '' '' 'wait until the needs can be met'
__whichgpu_flag env timeout '' 'TIME' 'wait for at most this long'
__whichgpu_command bench 'GPU' 'Measure bandwidth and FLOP/s, through CUDA and OpenCL'
__whichgpu_flag bench api '' 'cuda|opencl' 'measure through this API only'
__whichgpu_flag bench duration '' 'TIME' 'how long to measure each device and API (default 4s)'
__whichgpu_flag bench timeout '' 'TIME' 'extra time before a driver counts as hung (default 30s)'
__whichgpu_command split 'N' 'Divide N work items among devices, by their speed'
__whichgpu_flag split api '' 'cuda|opencl|vulkan|rocm' 'the GPU must support this API'
__whichgpu_flag split fp64 '' '' 'the GPU must have double precision'
__whichgpu_flag split min-memory '' 'SIZE' 'minimum total memory, such as 8G or 512M'
__whichgpu_flag split min-free '' 'SIZE' 'minimum memory that is free and unclaimed'
__whichgpu_flag split min-cc '' 'X.Y' 'minimum CUDA compute capability, such as 8.6'
__whichgpu_flag split idle '' '' 'the GPU must have no job and no claim'
__whichgpu_flag split count 'n' 'N' 'this many GPUs, on one NUMA node if possible'
__whichgpu_flag split prefer '' 'performance|battery' 'the fastest GPU, or the one that costs least power'
__whichgpu_command cordon 'GPU' 'Take a GPU out of service, or put it back'
__whichgpu_flag cordon reason '' 'TEXT' 'why; every user can see it'
__whichgpu_flag cordon clear '' '' 'put it back in service, and forget its faults'
__whichgpu_command status '' 'Show the daemon'\''s version, pid and uptime'
__whichgpu_command refresh '' 'Check the GPUs and drivers now, and wait until that is done'
__whichgpu_flag refresh wake '' '' 'probe sleeping GPUs too, which wakes them'
__whichgpu_command stop '' 'Stop the daemon'
__whichgpu_command report '' 'Print what the daemon reads of this machine, for a bug report'
__whichgpu_command record '' 'Record what the daemon sees, for a bug report or a test'
__whichgpu_flag record duration '' 'TIME' 'stop after this time (default: at Ctrl-C)'
__whichgpu_command replay 'FILE' 'Play a recording or report; by default, a MacBook Pro'\''s switch'
__whichgpu_flag replay format 'f' 'TEXT' 'print chosen JSON fields, as in '\''{name} {id}'\'''
__whichgpu_command help '' 'Describe a command'
