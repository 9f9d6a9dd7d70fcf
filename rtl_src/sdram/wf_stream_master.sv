// Carries out the host's transfers, which come as a stream of words; docs/boards/ulx3s.md has their
// layout. Each is a head, an address and, for a write, its data. What it reads goes back as a stream.
module wf_stream_master (
    input logic clk,
    input logic rst_n,

    input  logic [31:0] in_data,
    input  logic        in_valid,
    output logic        in_ready,
    output logic [31:0] out_data,
    output logic        out_valid,
    input  logic        out_ready,

    // For the registers and for the memory.
    output logic [31:0] address,
    output logic        writes,
    output logic [31:0] wdata,

    output logic        awvalid,
    input  logic        awready,
    output logic        wvalid,
    input  logic        wready,
    input  logic        bvalid,
    output logic        arvalid,
    input  logic        arready,
    input  logic [31:0] rdata,
    input  logic        rvalid,

    output logic        host_valid,
    input  logic        host_ready,
    input  logic        host_done,
    input  logic [31:0] host_rdata
);
  typedef enum logic [2:0] {
    HEAD,
    ADDRESS,
    NEXT,
    ACCESS,
    REPLY
  } state_t;

  state_t state;
  logic registers;
  logic [23:0] left;  // words, less one

  wire begins = state == NEXT && (in_valid || !writes);

  assign in_ready  = state == HEAD || state == ADDRESS || (state == NEXT && writes);
  assign out_valid = state == REPLY && !writes;

  always_ff @(posedge clk) begin
    awvalid <= (begins && registers && writes) || (awvalid && !awready);
    wvalid <= (begins && registers && writes) || (wvalid && !wready);
    arvalid <= (begins && registers && !writes) || (arvalid && !arready);
    host_valid <= (begins && !registers) || (host_valid && !host_ready);
    case (state)
      HEAD: begin
        {writes, registers, left} <= {in_data[31:30], in_data[23:0]};
        if (in_valid) state <= ADDRESS;
      end
      ADDRESS: begin
        address <= in_data;
        if (in_valid) state <= NEXT;
      end
      NEXT: begin
        wdata <= in_data;
        if (begins) state <= ACCESS;
      end
      ACCESS: begin
        out_data <= registers ? rdata : host_rdata;
        if (bvalid || rvalid || host_done) state <= REPLY;
      end
      default:
      if (writes || out_ready) begin
        address <= address + 32'd4;
        left <= left - 1'b1;
        state <= left == '0 ? HEAD : NEXT;
      end
    endcase
    if (!rst_n) begin
      state <= HEAD;
      {awvalid, wvalid, arvalid, host_valid} <= '0;
    end
  end

`ifndef SYNTHESIS
  always @(posedge clk) if (rst_n) begin
    if ($past(rst_n && out_valid && !out_ready)) begin
      output_is_held: assert (out_valid && $stable(out_data))
        else $error("out_valid and out_data must be held until out_ready.");
    end
    if (bvalid || rvalid || host_done) begin
      answer_was_asked_for: assert (state == ACCESS) else $error("An answer came to no request.");
    end
  end
`endif
endmodule
