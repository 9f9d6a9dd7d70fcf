# Synthesis, place and route, and the products. design.bit appears only if timing is met.

proc wf::implement {jobs} {
    variable settings
    launch_runs synth_1 -jobs $jobs
    finish synth_1
    launch_runs impl_1 -to_step write_bitstream -jobs $jobs
    finish impl_1

    open_run impl_1
    file mkdir reports
    report_utilization -file reports/utilization.rpt
    report_timing_summary -file reports/timing.rpt
    report_power -file reports/power.rpt
    require_slack setup STATS.WNS
    require_slack hold STATS.WHS

    set bitstream [product vivado/system.runs/impl_1/system_wrapper.bit]
    keep_host_products
    if {[dict size $settings(flash)]} {
        file mkdir flash
        write_cfgmem -force -format mcs -interface [dict get $settings(flash) interface] \
            -size [dict get $settings(flash) megabytes] -loadbit "up 0x0 $bitstream" \
            -file flash/design.mcs
    }
    file copy $bitstream design.bit
}

# Some releases raise an error when a run fails, and others return as if it had finished.
proc wf::finish {run} {
    set raised [catch {wait_on_run $run}]
    set progress [get_property PROGRESS [get_runs $run]]
    if {$raised || $progress ne "100%"} {
        quote_run_errors
        error "$run stopped at $progress: [get_property STATUS [get_runs $run]]"
    }
}

# A cell's own synthesis has a log of its own, which Vivado's output does not repeat.
proc wf::quote_run_errors {} {
    foreach log [lsort [glob -nocomplain vivado/system.runs/*/runme.log]] {
        set file [open $log]
        set errors [lsearch -all -inline [split [read $file] \n] ERROR:*]
        close $file
        foreach line [lrange $errors 0 4] {
            puts "$log: $line"
        }
    }
}

# Vivado writes a bitstream whether or not timing is met.
proc wf::require_slack {kind property} {
    variable settings
    set slack [get_property $property [get_runs impl_1]]
    if {![string is double -strict $slack] || abs($slack) == Inf} {
        error "The $kind slack is '$slack', so no path was timed. See reports/timing.rpt."
    }
    if {$slack < 0} {
        error "Timing is not met: the $kind slack is $slack ns with the core at\
            $settings(clock_mhz) MHz. reports/timing.rpt has the paths.\
            If they are the core's, lower hardware.clock_mhz."
    }
}

proc wf::product {path} {
    if {![file isfile $path] || ![file size $path]} {
        error "Vivado finished without writing $path."
    }
    return $path
}
