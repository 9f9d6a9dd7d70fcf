# A strict stand-in for Vitis HLS: tclsh vitis_hls.tcl SCRIPT
#
# It refuses unknown options, missing files and commands out of order, writes small products, and
# prints each call. FAKE_FAULT names something that is to go wrong.

set fault [expr {[info exists env(FAKE_FAULT)] ? $env(FAKE_FAULT) : ""}]
set done {}
set files {}

# `options` maps each one to the pattern of its value, or to "" for a flag. `body` sees the plain
# arguments as `words`, and the options as the array `given`.
proc command {name after options count {body {}}} {
    proc $name args [list run $name $after $options $count $body]
}

proc run {name after options count body} {
    set rest [uplevel {set args}]
    puts "call $name $rest"
    foreach earlier $after {
        if {$earlier ni $::done} {error "$name before $earlier"}
    }
    set words {}
    while {[llength $rest]} {
        set rest [lassign $rest word]
        if {![string match -* $word]} {
            lappend words $word
        } elseif {![dict exists $options $word]} {
            error "$name: unknown option $word"
        } elseif {[dict get $options $word] eq ""} {
            set given($word) 1
        } else {
            set rest [lassign $rest given($word)]
            if {![regexp "^([dict get $options $word])$" $given($word)]} {
                error "$name: bad value '$given($word)' for $word"
            }
        }
    }
    if {[llength $words] != $count} {error "$name takes $count arguments, not '$words'"}
    if {$::fault eq "error in $name"} {error "\[HLS 200-70\] $name failed"}
    if {$::fault ne "nothing from $name"} {eval $body}
    lappend ::done $name
}

proc write {path text} {
    set path $::project/$::solution/$path
    file mkdir [file dirname $path]
    set file [open $path w]
    puts $file $text
    close $file
}

proc report {module loops} {
    set estimate [expr {$::period * ($::fault eq "slow clock" ? 1.2 : 0.7)}]
    set dsp [expr {$::fault eq "more DSPs" ? 6 : 0}]
    set bram [expr {$::fault eq "more block RAM" ? 3 : 0}]
    set area "<BRAM_18K>$bram</BRAM_18K><DSP>$dsp</DSP><FF>30</FF><LUT>40</LUT><URAM>0</URAM>"
    write syn/report/${module}_csynth.xml "<profile>
        <ReportVersion><Version>2024.2</Version></ReportVersion>
        <UserAssignments><Part>$::part</Part><TopModelName>$module</TopModelName>
        <TargetClockPeriod>$::period</TargetClockPeriod><ClockUncertainty>1</ClockUncertainty>
        </UserAssignments><PerformanceEstimates><SummaryOfTimingAnalysis>
        <EstimatedClockPeriod>$estimate</EstimatedClockPeriod></SummaryOfTimingAnalysis>
        <SummaryOfLoopLatency>$loops</SummaryOfLoopLatency></PerformanceEstimates>
        <AreaEstimates><Resources>$area</Resources><AvailableResources>$area</AvailableResources>
        </AreaEstimates></profile>"
}

command open_project {} {-reset ""} 1 {
    if {![regexp {^\w+$} $words] || [regexp {[][ $]} [pwd]]} {error "illegal project path"}
    set ::project [pwd]/$words
    if {![info exists given(-reset)]} {source $::project/solution/state.tcl}
}
command set_top open_project {} 1 {set ::top $words}
command add_files open_project {-tb "" -cflags {-std=c\+\+14( -DWF_[A-Z_]+(=[0-9]+)?)*}} 1 {
    if {![file isfile $words]} {error "add_files: no file $words"}
    lappend ::files [expr {[info exists given(-tb)] ? "tb" : "design"}]:$words
}
command open_solution open_project {-reset "" -flow_target vivado} 1 {set ::solution $words}
command set_part open_solution {} 1 {set ::part $words}
command create_clock open_solution {-period {[0-9.]+} -name default} 0 {set ::period $given(-period)}
command config_rtl open_solution {-module_auto_prefix ""} 0
command config_op open_solution {-impl dsp|fabric} 1
command set_param {} {} 2
command config_compile {open_solution set_param} {-disable_unroll_code_size_check ""} 0
command csynth_design {set_top add_files set_part create_clock} {} 0 {
    if {"design:$::top.cpp" ni $::files} {error "no source defines $::top"}
    set ii [dict get [dict merge [list $::fault <PipelineII>1</PipelineII>] {
        "II 3" <PipelineII>3</PipelineII> "no pipeline" ""
    }] $::fault]
    report $::top {}
    set pace [expr {$::fault eq "slow buffer" ? 2 : 1}]
    report buffer_s "<buffer><TripCount>undef</TripCount><PipelineII>$pace</PipelineII></buffer>"
    report multiply_s "<multiply><TripCount>72</TripCount>$ii</multiply>"
    if {$::fault eq "cut report"} {write syn/report/${::top}_csynth.xml <profile>}
}
command cosim_design csynth_design {-rtl verilog} 0 {
    foreach needed {testbench.cpp in0.bin expected.bin} {
        if {"tb:$needed" ni $::files} {error "the test bench lacks $needed"}
    }
    if {$::fault eq "endless cosim"} {after 600000}
    set status [expr {$::fault eq "cosim mismatch" ? "Fail" : "Pass"}]
    write sim/report/${::top}_cosim.rpt "|      VHDL|        NA|  NA|\n|   Verilog|      $status|  90|"
}
command export_design csynth_design {-format ip_catalog -rtl verilog} 0 {
    write impl/ip/component.xml "xilinx.com:hls:$::top:1.0 $::part"
    write state.tcl [list lassign [list $::done $::files $::top] ::done ::files ::top]
}

if {$fault eq "quits early"} {exit 0}
# The real tool may end with status 0 after a script's error, unless the script sees to it.
catch {source [lindex $argv 0]} message
puts $message
