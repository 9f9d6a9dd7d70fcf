# Packages the core beside this script for Vivado's IP catalogue:
#
#     vivado -mode batch -source <name>_package.tcl -tclargs PART FOLDER
#
# The IP is written to FOLDER/<name>, in place of any earlier one. Add FOLDER to your project under
# Settings > IP > Repository. The IP is offered for other families than PART's, too.

namespace eval wf {
    variable script [file normalize [info script]]
}

proc wf::read_text {path} {
    set file [open $path]
    set text [read $file]
    close $file
    return $text
}

# Vivado's cache and its "upgrade IP" notice go by the revision, so a new one must be higher.
proc wf::next_revision {root} {
    if {![file exists $root]} { return 1 }
    if {![file isfile $root/component.xml]
        || ![regexp {library>winoforge<.*coreRevision>(\d+)} [read_text $root/component.xml] -> last]} {
        error "$root exists, and is not an IP that this script made. Give another FOLDER."
    }
    return [expr {$last + 1}]
}

proc wf::package_core {arguments} {
    variable script
    if {[llength $arguments] != 2} {
        error "Give a part and a folder, as in: -tclargs xc7z020clg400-1 ip_repo"
    }
    lassign $arguments part repository
    if {![llength [get_parts -quiet $part]]} {
        error "This Vivado lacks the part $part. Check it, or add its device family with the installer."
    }
    set here [file dirname $script]
    regsub {_package\.tcl$} [file tail $script] {} name
    set root [file normalize $repository/$name]
    set revision [next_revision $root]

    # Made beside the old IP, which a failure then leaves whole.
    set work $root.packaging
    file delete -force $work
    create_project $name $work/project -part $part
    set sources {}
    foreach source [read_text $here/$name.f] {
        lappend sources $here/$source
    }
    add_files -norecurse $sources
    set_property top ${name}_axis [current_fileset]
    update_compile_order -fileset sources_1

    ipx::package_project -root_dir $work/ip -vendor user.org -library winoforge -taxonomy /UserIP \
        -import_files
    set core [ipx::current_core]
    # The top's attributes name the interfaces. Vivado would only warn if it did not follow them.
    foreach interface {s_axis m_axis aclk aresetn} {
        if {![llength [ipx::get_bus_interfaces $interface -of_objects $core]]} {
            error "Vivado did not recognise the interface $interface."
        }
    }
    set_property core_revision $revision $core
    set_property supported_families {} $core
    set_property auto_family_support_level level_2 $core
    ipx::create_xgui_files $core
    ipx::update_checksums $core
    ipx::check_integrity $core
    ipx::save_core $core
    close_project

    if {![file isfile $work/ip/component.xml]} {
        error "Vivado finished without writing component.xml."
    }
    file delete -force $root
    file rename $work/ip $root
    file delete -force $work
    puts "Packaged user.org:winoforge:${name}_axis, revision $revision, in $root."
}

if {[catch {wf::package_core $argv} wf_message]} {
    puts "ERROR: $wf_message"
    exit 1
}
