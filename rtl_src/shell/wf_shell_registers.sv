// The AXI-Lite registers; docs/registers.md describes them. As in a core made by Vitis HLS, every
// access is answered OKAY: an error response would be a bus fault in the host's kernel.
module wf_shell_registers (
    input logic clk,
    input logic rst_n,

    input  logic [16:0] awaddr,
    input  logic        awvalid,
    output logic        awready,
    input  logic [31:0] wdata,
    input  logic [ 3:0] wstrb,
    input  logic        wvalid,
    output logic        wready,
    output logic        bvalid,
    input  logic        bready,
    input  logic [16:0] araddr,
    input  logic        arvalid,
    output logic        arready,
    output logic [31:0] rdata,
    output logic        rvalid,
    input  logic        rready,
    output logic        irq,

    output logic        start,          // held until `finished`
    output logic        reset_request,  // one cycle
    output logic [31:0] batch_size,
    output logic [63:0] image_address,
    output logic [63:0] result_address,
    input  logic        finished,       // one cycle
    input  logic        resetting,
    input  logic        class_found,    // one cycle
    input  logic [31:0] class_index,
    input  logic [31:0] images_done,
    input  logic [63:0] cycles,
    input  logic [31:0] errors,
    input  logic        memory_uncalibrated,

    output logic         weights_write,  // one cycle, in which `wdata` is the word
    input  logic         weights_busy,   // every write waits
    input  logic         weights_missing,
    input  logic [127:0] weights_identity
);
  logic done, ready, class_valid, global_enable;
  logic [1:0] enabled, raised;  // interrupts: done, ready
  logic [31:0] last_class, identity;

  // A write is taken once both its address and its data are offered.
  logic writing;
  assign awready = writing;
  assign wready  = writing;
  wire [16:0] write_offset = awaddr & ~17'd3;
  wire [31:0] mask = {{8{wstrb[3]}}, {8{wstrb[2]}}, {8{wstrb[1]}}, {8{wstrb[0]}}};
  wire [31:0] ones = wdata & mask;

  function automatic logic [31:0] written(input logic [31:0] old);
    written = old & ~mask | ones;
  endfunction

  // A read waits one cycle for the ROM.
  logic reading;
  logic [16:0] read_offset;
  logic [31:0] control;
  assign arready = !reading && !rvalid;

  wf_rom #(
      .WIDTH(32),
      .DEPTH(4),
      .FILE ("identity.mem")
  ) identity_rom (
      .clk,
      .en(1'b1),
      .address(araddr[3:2]),
      .data(identity)
  );

  always_comb begin
    control = '0;
    control[wf_shell_pkg::CONTROL_AP_START] = start;
    control[wf_shell_pkg::CONTROL_AP_DONE] = done;
    control[wf_shell_pkg::CONTROL_AP_IDLE] = !start && !resetting;
    control[wf_shell_pkg::CONTROL_AP_READY] = ready;
    control[wf_shell_pkg::CONTROL_INTERRUPT] = irq;
  end

  assign weights_write = writing && write_offset == wf_shell_pkg::WEIGHTS_DATA && !start && !resetting;

  wire [1:0] toggled = writing && write_offset == wf_shell_pkg::INTERRUPT_STATUS ? ones[1:0] : '0;

  always_ff @(posedge clk) begin
    writing <= awvalid && wvalid && !writing && !bvalid && !weights_busy;
    bvalid <= writing || bvalid && !bready;
    reset_request <= 1'b0;
    if (writing) begin
      case (write_offset)
        wf_shell_pkg::CONTROL: if (ones[wf_shell_pkg::CONTROL_AP_START]) start <= 1'b1;
        wf_shell_pkg::GLOBAL_INTERRUPT_ENABLE: if (wstrb[0]) global_enable <= wdata[0];
        wf_shell_pkg::INTERRUPT_ENABLE: if (wstrb[0]) enabled <= wdata[1:0];
        wf_shell_pkg::BATCH_SIZE: batch_size <= written(batch_size);
        wf_shell_pkg::RESET: reset_request <= ones[0];
        wf_shell_pkg::RESULT_ADDRESS_LOW: result_address[31:0] <= written(result_address[31:0]);
        wf_shell_pkg::RESULT_ADDRESS_HIGH: result_address[63:32] <= written(result_address[63:32]);
        wf_shell_pkg::IMAGE_ADDRESS_LOW: image_address[31:0] <= written(image_address[31:0]);
        wf_shell_pkg::IMAGE_ADDRESS_HIGH: image_address[63:32] <= written(image_address[63:32]);
        default: ;
      endcase
    end

    reading <= arvalid && arready;
    read_offset <= araddr & ~17'd3;
    rvalid <= reading || rvalid && !rready;
    if (reading) begin
      case (read_offset)
        wf_shell_pkg::CONTROL: begin
          rdata <= control;
          done  <= 1'b0;
          ready <= 1'b0;
        end
        wf_shell_pkg::GLOBAL_INTERRUPT_ENABLE: rdata <= 32'(global_enable);
        wf_shell_pkg::INTERRUPT_ENABLE: rdata <= 32'(enabled);
        wf_shell_pkg::INTERRUPT_STATUS: rdata <= 32'(raised);
        wf_shell_pkg::CLASS: rdata <= last_class;
        wf_shell_pkg::CLASS_VALID: begin
          rdata <= 32'(class_valid);
          class_valid <= 1'b0;
        end
        wf_shell_pkg::BATCH_SIZE: rdata <= batch_size;
        wf_shell_pkg::IMAGES_DONE: rdata <= images_done;
        wf_shell_pkg::RESULT_ADDRESS_LOW: rdata <= result_address[31:0];
        wf_shell_pkg::RESULT_ADDRESS_HIGH: rdata <= result_address[63:32];
        wf_shell_pkg::CYCLES_LOW: rdata <= cycles[31:0];
        wf_shell_pkg::CYCLES_HIGH: rdata <= cycles[63:32];
        wf_shell_pkg::ERRORS: rdata <= errors;
        wf_shell_pkg::RESET: rdata <= 32'(resetting);
        wf_shell_pkg::IDENTITY_0, wf_shell_pkg::IDENTITY_1,
        wf_shell_pkg::IDENTITY_2, wf_shell_pkg::IDENTITY_3:
        rdata <= identity;
        wf_shell_pkg::SIGNATURE: rdata <= wf_shell_pkg::SIGNATURE_VALUE;
        wf_shell_pkg::MEMORY:
        rdata <= 32'(memory_uncalibrated) << wf_shell_pkg::MEMORY_UNCALIBRATED;
        wf_shell_pkg::WEIGHTS: rdata <= 32'(weights_missing) << wf_shell_pkg::WEIGHTS_MISSING;
        wf_shell_pkg::WEIGHTS_IDENTITY_0, wf_shell_pkg::WEIGHTS_IDENTITY_1,
        wf_shell_pkg::WEIGHTS_IDENTITY_2, wf_shell_pkg::WEIGHTS_IDENTITY_3:
        rdata <= weights_missing ? '0 : weights_identity[32*read_offset[3:2]+:32];
        wf_shell_pkg::IMAGE_ADDRESS_LOW: rdata <= image_address[31:0];
        wf_shell_pkg::IMAGE_ADDRESS_HIGH: rdata <= image_address[63:32];
        default: rdata <= '0;
      endcase
    end

    // Events come last, so that one in the very cycle of a clearing read or write is not lost.
    raised <= raised ^ toggled | (finished ? enabled : '0);
    irq <= global_enable && raised != '0;
    if (class_found) begin
      last_class  <= class_index;
      class_valid <= 1'b1;
    end
    if (finished) begin
      start <= 1'b0;
      done  <= 1'b1;
      ready <= 1'b1;
    end

    if (resetting || !rst_n) begin
      start <= 1'b0;
      done <= 1'b0;
      ready <= 1'b0;
      class_valid <= 1'b0;
      raised <= '0;
    end
    if (!rst_n) begin
      writing <= 1'b0;
      bvalid <= 1'b0;
      reading <= 1'b0;
      rvalid <= 1'b0;
      irq <= 1'b0;
      reset_request <= 1'b0;
      global_enable <= 1'b0;
      enabled <= '0;
      last_class <= '0;
      batch_size <= 32'd1;
      image_address <= '0;
      result_address <= '0;
    end
  end

`ifndef SYNTHESIS
  always @(posedge clk) if (rst_n) begin
    if ($past(rst_n && awvalid && !awready)) begin
      write_address_is_held: assert (awvalid && $stable(awaddr))
        else $error("awvalid and awaddr must be held until awready.");
    end
    if ($past(rst_n && wvalid && !wready)) begin
      write_data_is_held: assert (wvalid && $stable({wdata, wstrb}))
        else $error("wvalid and its data must be held until wready.");
    end
    if ($past(rst_n && bvalid && !bready)) begin
      write_response_is_held: assert (bvalid)
        else $error("bvalid must stay high until bready.");
    end
    if ($past(rst_n && arvalid && !arready)) begin
      read_address_is_held: assert (arvalid && $stable(araddr))
        else $error("arvalid and araddr must be held until arready.");
    end
    if ($past(rst_n && rvalid && !rready)) begin
      read_data_is_held: assert (rvalid && $stable(rdata))
        else $error("rvalid and rdata must be held until rready.");
    end
    if (finished) begin
      finished_is_a_pulse: assert (!$past(finished))
        else $error("finished must last one cycle.");
    end
  end
`endif
endmodule
